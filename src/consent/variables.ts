// The variables by which a program knows that it is in the agent's shell.

/** The tier of the run that started the shell. */
export const AGENT_VARIABLE = "BELAY_AGENT";

/** The path of that run's socket or, inside a sandbox, the URL at which the proxy leads to it. */
export const RELAY_VARIABLE = "BELAY_RELAY";

/** Which of the run's lines this is. */
export const LINE_VARIABLE = "BELAY_LINE";

/** Set on a parked invocation whose input belonged to its line, and went with it. */
export const LOST_INPUT_VARIABLE = "BELAY_LOST_INPUT";

/** What a program is told if it reads such input. Going on with none would be a different command. */
export const SHARED_INPUT =
  "its input belongs to a script or loop around it. Pipe to the command itself, or pass --stdin or </dev/null.";
