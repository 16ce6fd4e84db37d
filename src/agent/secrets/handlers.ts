// The code that keeps secrets out of calls and results. The first request needs none of it.

export { inputAsWritten, recordCalls } from "./arguments.ts";
export { learnSecrets, redactOutput } from "./learn.ts";
export { checkMarkers } from "./markers.ts";
