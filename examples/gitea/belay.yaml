# After `belay trust`, Belay's agent has this program as a word in its shell.
clis:
  forge: { cli: "./program.ts:PROGRAM", config: { url: "${FORGE_URL}", token: "${FORGE_TOKEN}" } }
