import { UsageError } from "../../core/errors.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { login } from "../auth/login.ts";
import { logout } from "../auth/logout.ts";
import type { PromptFlags } from "./options.ts";

/** `--login`, `--logout`, `--openai-login` and `--openai-logout`, each of which stands for a command. */
export function runSignInFlag(inv: CLIInvocation<PromptFlags>): Promise<object> {
  const { flags } = inv;
  const given = Object.values(flags).filter((value) => (Array.isArray(value) ? value.length : value));
  if (given.length > 1)
    throw new UsageError(
      "Signing in or out is a command of its own. Give its flag alone, and any key on standard input.",
    );
  if (flags.login) return login(inv, { provider: "anthropic" });
  if (flags.logout) return logout(inv, { provider: "anthropic" });
  if (flags.openaiLogin) return login(inv, { chatgpt: true });
  return logout(inv, { provider: "openai", kind: "chatgpt" });
}
