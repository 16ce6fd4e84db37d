# After `belay trust`, Belay's agent has this program as a word in its shell.
clis:
  starter: { cli: "./program.mjs:PROGRAM" }
