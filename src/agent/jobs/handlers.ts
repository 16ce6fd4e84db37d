export { planJob } from "./plan.ts";
export { onTerminal, Screen } from "./screen.ts";
