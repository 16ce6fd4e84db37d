mounts:
  /scratch: { resource: ram, mode: write }
