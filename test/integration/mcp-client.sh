#!/usr/bin/env bash
# Belay as the conformance suite's client: what a person would type in each scenario, given the server's URL.
set -euo pipefail
url=$1
export BELAY_HOME
BELAY_HOME=$(mktemp -d)

# Declares the server. The argument is a jq filter from the scenario's context to the entry's "oauth".
declare_server() {
  jq "{mcpServers: {it: {url: \$url, oauth: ($1)}}}" --arg url "$url" --arg issuer "${issuer:-}" \
    <<<"${MCP_CONFORMANCE_CONTEXT:-null}" >"$BELAY_HOME/settings.json"
}

case $MCP_CONFORMANCE_SCENARIO in
auth/basic-cimd) declare_server '{clientMetadataUrl: "https://conformance-test.local/client-metadata.json"}' ;;
auth/pre-registration) declare_server '{clientId: .client_id, clientSecret: .client_secret}' ;;
auth/client-credentials-*)
  issuer=$(curl -s "${url%/mcp}/.well-known/oauth-protected-resource/mcp" | jq -r '.authorization_servers[0]')
  declare_server '{grant: "client_credentials", issuer: $issuer, clientId: .client_id, clientSecret: .client_secret,
    privateKey: .private_key_pem, algorithm: .signing_algorithm} | del(..|nulls)'
  ;;
*) declare_server '{}' ;;
esac

case $MCP_CONFORMANCE_SCENARIO in
initialize) belay mcp list ;;
tools_call) belay run it add-numbers --a 2 --b 3 ;;
sse-retry) belay run it test-reconnection ;;
elicitation-*)
  coproc belay --ndjson --elicitation-callbacks -y
  echo '{"type": "message", "content": "go"}' >&"${COPROC[1]}"
  while read -r line; do
    case $line in
    *'"elicitation_request"'*) jq -c '{type: "elicitation_response", request_id, action: "accept"}' <<<"$line" >&"${COPROC[1]}" ;;
    *'"type":"response"'*) break ;;
    esac
  done <&"${COPROC[0]}"
  ;;
auth/client-credentials-*) belay run it test-tool ;;
auth/scope-step-up)
  belay mcp login it
  retry=$(belay run it test-tool --json | jq -r .error.retry || true)
  eval "$retry"
  belay run it test-tool
  ;;
auth/*) belay mcp login it ;;
esac
