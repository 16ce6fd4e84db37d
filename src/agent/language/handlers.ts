// Loads at the first edit, or the first call of LSP.

export { lateErrors, watchEdits } from "./new-errors.ts";
export { planQuestion } from "./questions.ts";
