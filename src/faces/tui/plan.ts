import type { Mode } from "../../gate/policy.ts";
import { userMessage, withNotes } from "../../models/message.ts";
import type { LiveRun } from "../../run/live.ts";
import type { Chat } from "./chat.ts";
import type { Choice } from "./input/dialogs.ts";
import { indented, renderMarkdown } from "./output/markdown.ts";
import { note } from "./output/style.ts";

type Verdict = Mode | "edit";

function choicesFor({ modeBeforePlan }: LiveRun): Choice<Verdict>[] {
  const asking: Choice<Verdict> = {
    key: "m",
    value: "default",
    label: "Approve, and ask me before each change",
  };
  return [
    { key: "y", value: modeBeforePlan, label: `Approve, and go on in ${modeBeforePlan} mode` },
    ...(modeBeforePlan === "default" ? [] : [asking]),
    { key: "e", value: "edit", label: "Edit the plan" },
    { key: "n", value: "plan", label: "Keep planning" },
  ];
}

/** The plan goes with the request, which a compaction keeps word for word. */
function carryOut(chat: Chat, live: LiveRun, plan: string, mode: Mode): void {
  live.setMode(mode);
  chat.say(note(`The plan is approved. The mode is ${mode}.`));
  const prompt = withNotes(userMessage("I approve the plan. Carry it out."), [
    `[The plan as approved, which replaces any earlier one:]\n${plan}`,
  ]);
  chat.enqueue({ label: "Thinking", run: (signal) => chat.send(live, prompt, signal) });
}

async function edited(chat: Chat, plan: string, signal: AbortSignal): Promise<string> {
  let text = plan;
  await chat.attempt({ run: async () => (text = await chat.host.edit(plan)) }, signal);
  if (!text.trim()) chat.say(note("The plan was left empty, so it stays as it was."));
  else if (text !== plan)
    chat.say([
      ...note("The plan, as you edited it:"),
      ...indented(renderMarkdown(text, chat.display.columns - 2), "  "),
    ]);
  return text.trim() ? text : plan;
}

/** Asks what should become of a turn's answer in plan mode. Typing a message is a way to keep planning. */
export async function offerPlan(
  chat: Chat,
  live: LiveRun,
  answer: string,
  signal: AbortSignal,
): Promise<void> {
  const proposed = answer.trim();
  // A lone question is no plan.
  if (/^[^\n]*\?$/.test(proposed)) return;
  let plan = proposed;
  const ask = () =>
    chat.dialogs.choose("Go on with this plan?", choicesFor(live), {
      ...chat.asking(signal),
      givesWay: true,
    });
  let verdict = await ask();
  for (; verdict === "edit"; verdict = await ask()) plan = await edited(chat, plan, signal);
  if (verdict && verdict !== "plan") return carryOut(chat, live, plan, verdict);
  if (plan !== proposed)
    live.agent.session.append({
      type: "notice",
      text: `[The user edited the plan, and has not approved it yet:]\n${plan}`,
    });
}
