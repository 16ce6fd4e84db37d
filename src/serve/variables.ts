// The variables by which a program knows that it is in the agent's shell.

/** The tier of the run that started the shell. */
export const AGENT_VARIABLE = "BELAY_AGENT";

/** The path of that run's socket or, inside a sandbox, the URL at which the proxy leads to it. */
export const RELAY_VARIABLE = "BELAY_RELAY";

/** Which of the run's lines this is. */
export const LINE_VARIABLE = "BELAY_LINE";
