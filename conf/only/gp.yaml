# @package _global_
gp: {enabled: true}
lm: {enabled: false}
aif: {enabled: false}
dsr: {enabled: false}
lspt: {enabled: false}
tpsr: {enabled: false}
