import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openAgent } from "../../../src/agent.ts";
import { isCLIError } from "../../../src/core/errors.ts";
import { eventsOf, toStream } from "../../../src/testing/replies.ts";
import { say } from "../../../src/testing.ts";
import { runs } from "../../faults/seed.ts";
import { scratch } from "../../support/scratch.ts";

const MODELS = { messages: "sonnet", chat: "vllm/scripted", responses: "codex" };
const TEXT = "naïve 日本語 🧗 answer";
const INPUT = { file_path: "made", content: 'é "quoted" \\ 🧗\n' };

/** A run on one wire, and a way to send it a prompt whose reply the test writes byte by byte. */
async function onWire(wire, network = {}) {
  const settings = { checkpoints: false, network: { maxAttempts: 1, ...network } };
  const place = await scratch({ settings, env: { OPENAI_API_KEY: "dummy-openai-key" } });
  return async function attempt(reply, write) {
    const events = [];
    const onEvent = (event) => events.push(event);
    const agent = await openAgent({ cwd: place.project, env: place.env, model: MODELS[wire], onEvent });
    const bytes = Buffer.from(toStream(eventsOf(reply, wire, 1), wire));
    const faulty = (_request, response) =>
      void write(bytes, response.writeHead(200, { "content-type": "text/event-stream" }));
    place.model.steps.splice(0, Infinity, faulty, say("after the call"));
    try {
      const outcome = await agent.send("go").catch((error) => error);
      // The scripted model refuses a history that a real one would.
      place.model.steps.splice(0, Infinity, say("recovered"));
      expect(await agent.send("again")).toMatchObject({ message: "recovered" });
      const calls = events.filter(({ type }) => type === "decision").map(({ call }) => call.input);
      return { outcome, calls };
    } finally {
      await agent.close();
    }
  };
}

const share = fc.noBias(fc.nat(10_000)).map((count) => count / 10_000);
const at = (bytes, part) => Math.floor(bytes.length * part);
const CALL = { calls: [{ name: "Write", input: INPUT }] };

/** A failure is one of Belay's own, with a code. A success is the whole reply, never a part of it. */
function expectWholeOrFailed(reply, { outcome, calls }) {
  if (outcome instanceof Error) return void expect([isCLIError(outcome), calls]).toEqual([true, []]);
  expect([outcome.message, calls]).toEqual(reply.calls ? ["after the call", [INPUT]] : [TEXT, []]);
}

describe.each(Object.keys(MODELS))("the %s wire", (wire) => {
  const reply = fc.constantFrom(say(TEXT), CALL);

  test("gives the same reply however its bytes are split", async () => {
    const attempt = await onWire(wire);
    const property = fc.asyncProperty(reply, fc.array(share, { maxLength: 6 }), async (given, parts) => {
      const result = await attempt(given, async (bytes, response) => {
        const cuts = [0, ...parts.map((part) => at(bytes, part)).sort((a, b) => a - b)];
        for (const [index, start] of cuts.entries())
          await new Promise((done) =>
            response.write(bytes.subarray(start, cuts[index + 1]), () => setImmediate(done)),
          );
        response.end();
      });
      expect(result.outcome.status).toBe("stopped");
      expectWholeOrFailed(given, result);
    });
    await fc.assert(property, runs(15));
  });

  test("cut at any byte, cleanly or not, it fails or is whole, and the session goes on", async () => {
    const attempt = await onWire(wire);
    const property = fc.asyncProperty(reply, share, fc.boolean(), async (given, part, isClean) => {
      const result = await attempt(given, (bytes, response) =>
        response.write(bytes.subarray(0, at(bytes, part)), () =>
          isClean ? response.end() : response.destroy(),
        ),
      );
      expectWholeOrFailed(given, result);
    });
    await fc.assert(property, runs(50));
  });

  test("stalled at any byte, it ends", async () => {
    const attempt = await onWire(wire, { idleTimeoutSeconds: 0.15 });
    const property = fc.asyncProperty(reply, share, async (given, part) => {
      const result = await attempt(given, (bytes, response) =>
        response.write(bytes.subarray(0, 1 + at(bytes, part))),
      );
      expectWholeOrFailed(given, result);
    });
    await fc.assert(property, runs(6));
  });

  // No wire has a checksum, so a changed letter of text can pass. Nothing may crash, hang or spoil the session.
  test("with bytes replaced or dropped anywhere, it ends in a reply or a coded error", async () => {
    const attempt = await onWire(wire);
    const property = fc.asyncProperty(
      reply,
      share,
      fc.nat(40),
      fc.uint8Array({ maxLength: 4 }),
      async (given, part, lost, noise) => {
        const { outcome } = await attempt(given, (bytes, response) =>
          response.end(
            Buffer.concat([
              bytes.subarray(0, at(bytes, part)),
              noise,
              bytes.subarray(at(bytes, part) + lost),
            ]),
          ),
        );
        expect(isCLIError(outcome) || "status" in outcome, String(outcome.stack)).toBe(true);
      },
    );
    await fc.assert(property, runs(50));
  });

  test("with any field of any event missing or of another type, it does too", async () => {
    const attempt = await onWire(wire);
    const strange = fc.constantFrom(undefined, null, 7, -1, "", "x", [], [null], {}, true);
    const property = fc.asyncProperty(reply, share, strange, async (given, part, value) => {
      const events = eventsOf(given, wire, 1);
      const fields = [];
      JSON.stringify(events, function (key, inner) {
        if (key && this !== events) fields.push([this, key]);
        return inner;
      });
      const [holder, key] = fields[Math.min(at(fields, part), fields.length - 1)];
      holder[key] = value;
      const { outcome } = await attempt(given, (_bytes, response) => response.end(toStream(events, wire)));
      expect(isCLIError(outcome) || "status" in outcome, `${key}: ${outcome.stack}`).toBe(true);
    });
    await fc.assert(property, runs(60));
  });
});
