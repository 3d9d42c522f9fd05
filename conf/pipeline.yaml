# What every command that runs the solver composes. `schema` is the command's dataclass, which
# holds each default: these files hold only what differs from it.
defaults:
  - schema
  - jobs
  - preset: default
  - gp: null
  - lm: null
  - aif: null
  - dsr: null
  - lspt: null
  - tpsr: null
  - without: null
  - only: null
  - cluster: null
  - _self_
