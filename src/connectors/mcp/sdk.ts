// The client library takes as long to load as a server takes to start. The executable loads this module at first use, so
// the two overlap.

export {
  Client,
  deserializeMessage,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  serializeMessage,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/client";
