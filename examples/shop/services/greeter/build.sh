# An artifact holds all that it needs, so the generated package is copied into it, not linked.
set -eu
npm ci --omit=dev --no-audit --no-fund
mkdir dist
cp -RL server.mjs package.json node_modules dist
