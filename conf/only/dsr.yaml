# @package _global_
gp: {enabled: false}
lm: {enabled: false}
aif: {enabled: false}
dsr: {enabled: true}
lspt: {enabled: false}
tpsr: {enabled: false}
