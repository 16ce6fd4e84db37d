clis:
  pager-eng: { cli: "./pager.mjs:PAGER", config: { account: engineering } }
  pager-support: { cli: "./pager.mjs:PAGER", config: { account: support } }
