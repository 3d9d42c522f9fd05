defaults:
  - pipeline
  - experiment: null
  - _self_
