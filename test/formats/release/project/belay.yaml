mounts:
  /scratch: { resource: ram }
clis:
  desk: { cli: ./desk.mjs }
