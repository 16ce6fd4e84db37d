import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { decoded, imagesSent, photograph, png, sizesSent } from "../support/pictures.ts";
import { badRequest, guarded, open, turn } from "./support.ts";

const read = (file_path) => callTool("Read", { file_path });

/** A PNG's signature and size, and then nothing that decodes. */
const broken = (width, height, bytes) =>
  Buffer.concat([png(width, height).subarray(0, 33), Buffer.alloc(bytes)]);

/** Has the agent read each image in turn, and finish. */
async function look(model, images, refusalOf = (_request) => undefined) {
  const names = images.map((_, index) => `${index}.png`);
  const place = await open(guarded([...names.map(read), say("seen"), say("again")], refusalOf));
  for (const [index, name] of names.entries()) place.write(name, images[index]);
  const run = await turn(place, model);
  expect(run.json.message, run.stdout).toBe("seen");
  return { place, run, last: place.model.requests.at(-1) };
}

describe("scaling", () => {
  test.each([
    ["sonnet", [400, 9000], [89, 2000]],
    ["gpt", [9000, 1], [2000, 1]],
    ["ollama/llava", [2100, 300], [2000, 286]],
  ])("%s is sent an image of %j as %j, and the journal keeps it whole", async (model, given, sent) => {
    const image = png(...given);
    const { place, last } = await look(model, [image]);
    expect(sizesSent(last)).toEqual([sent]);
    expect(place.read(place.journalPath())).toContain(image.toString("base64"));
  });

  test("an image that fits is sent byte for byte", async () => {
    const image = png(2000, 20);
    expect(imagesSent((await look("sonnet", [image])).last)).toEqual([image]);
  });

  test.each([
    [6, 255],
    [8, 0],
  ])("a photograph with orientation %i is upright once it is scaled", async (orientation, topShade) => {
    const place = await open([say("seen")]);
    place.write("photo.jpg", photograph(3000, 300, orientation));
    await turn(place, "sonnet", "--image", "photo.jpg");
    const [request] = place.model.requests;
    expect(sizesSent(request)).toEqual([[200, 2000]]);
    expect(decoded(imagesSent(request)[0]).get_raw_pixels()[0]).toBeCloseTo(topShade, -1);
  });

  test("a large image that cannot be decoded is left out, and the model is told", async () => {
    const { last, run } = await look("sonnet", [broken(9000, 10, 100)]);
    expect([imagesSent(last), last.toolResults[0]]).toEqual([
      [],
      expect.stringContaining("could not be scaled"),
    ]);
    expect(run.stderr).toContain("not sent 1 image");
  });
});

describe("too many images", () => {
  test("the oldest go before the request is over the vendor's size", async () => {
    const { place, last } = await look("sonnet", Array(8).fill(broken(10, 10, 3e6)));
    expect(Math.max(...place.model.requests.map(({ raw }) => raw.length))).toBeLessThan(32e6);
    expect(place.model.requests).toHaveLength(9);
    expect(last.toolResults.at(0)).toContain("left out");
    expect(last.toolResults.at(-1)).not.toContain("left out");
  });

  test.each([
    ["a 413", { status: 413, body: "<html>nginx</html>" }],
    ["a limit on their number", badRequest("At most 2 image(s) may be provided in one request.")],
  ])("the oldest go after %s, with no summary", async (_name, refusal) => {
    const images = [11, 12, 13, 14].map((width) => png(width, 1));
    const { place, last } = await look("4o", images, (request) => imagesSent(request).length > 2 && refusal);
    expect(sizesSent(last).at(-1)).toEqual([14, 1]);
    expect(place.journal().map(({ type }) => type)).not.toContain("compacted");
  });
});

describe("a refusal", () => {
  test.each(["messages.2.content.0.image.source.base64: Could not process image", "Ungültige Daten."])(
    "of one image with '%s' costs only that image, on a resumed session too",
    async (words) => {
      const bad = broken(10, 10, 2e6);
      const refusalOf = ({ raw }) => raw.length > 1e6 && badRequest(words);
      const { place, last } = await look("sonnet", [png(5, 5), bad], refusalOf);
      expect(sizesSent(last)).toEqual([[5, 5]]);
      expect(place.journal().map(({ type }) => type)).not.toContain("compacted");
      expect((await turn(place, "sonnet")).json.message).toBe("again");
    },
  );

  test.each([
    [429, "Too many requests for this provisioned deployment"],
    [429, "Rate limit reached: at most 5 images a minute"],
    [500, "Unexpected error in revision 7"],
  ])("with %i '%s' passes, and costs no image", async (status, words) => {
    const refusals = [{ ...badRequest(words, status), headers: { "retry-after": "0" } }];
    const refusalOf = (request) => imagesSent(request).length === 2 && refusals.pop();
    expect(imagesSent((await look("4o", [png(1, 1), png(2, 2)], refusalOf)).last)).toHaveLength(2);
  });
});

test("a model that is known to take only text is never sent an image", async () => {
  const { place, last } = await look("deepseek-v4-pro", [png(5, 5)]);
  expect(place.model.requests.flatMap(imagesSent)).toEqual([]);
  expect(last.toolResults[0]).toContain("does not take images");
});
