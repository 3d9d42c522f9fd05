# @package _global_
gp: {enabled: false}
lm: {enabled: true}
aif: {enabled: false}
dsr: {enabled: false}
lspt: {enabled: false}
tpsr: {enabled: false}
