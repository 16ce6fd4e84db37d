// All that is used of the MCP server SDK. The library's build keeps this module as text until it is imported,
// because parsing the SDK would be a third of a bundled program's start-up.

export {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from "@modelcontextprotocol/server";
export { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
