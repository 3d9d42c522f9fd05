defaults:
  - schema
  - jobs
  - _self_
  - controller: null
  - transformer: null
  - experiment: null
