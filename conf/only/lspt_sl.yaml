# @package _global_
gp: {enabled: false}
lm: {enabled: false}
aif: {enabled: false}
dsr: {enabled: false}
lspt: {enabled: true, weights: sl}
tpsr: {enabled: false}
