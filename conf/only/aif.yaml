# @package _global_
gp: {enabled: false}
lm: {enabled: false}
aif: {enabled: true}
dsr: {enabled: false}
lspt: {enabled: false}
tpsr: {enabled: false}
