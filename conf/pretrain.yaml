defaults:
  - schema
  - jobs
  - _self_
