# Starts the server in the background, and fails unless it comes to listen.
set -eu
rm -f "$BELAY_DATA/pid"
cd "$BELAY_ARTIFACT"
nohup node server.mjs >>"$BELAY_LOG" 2>&1 </dev/null &
server=$!
until [ -s "$BELAY_DATA/pid" ]; do
  kill -0 "$server" || { tail "$BELAY_LOG"; exit 1; }
  sleep 0.1
done
