import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { PICKS } from "../models/support.ts";
import { runCalls } from "../support/calls.ts";
import { scratch, serve } from "../support/scratch.ts";

const fetchOf = (url) => ({ name: "WebFetch", input: { url, prompt: "What is the limit?" } });

describe("WebFetch", () => {
  test("has the side model read the page as Markdown, counts its cost, and caches the page", async () => {
    const site = await serve((request, response) => {
      if (request.url === "/old") return response.writeHead(301, { location: "/new" }).end();
      const html = "<script>track()</script><h1>Caf\xe9</h1><p>The limit is <b>7</b>.</p>";
      response
        .writeHead(200, { "content-type": "text/html; charset=iso-8859-1" })
        .end(Buffer.from(html, "latin1"));
    });
    const call = { calls: [fetchOf(`${site.url}/old`)] };
    const place = await scratch({ script: [call, say("Seven."), call, say("Still seven."), say("done")] });
    const run = await place.belay(["-p", "go", "--json"]);
    const side = place.model.requests[1].body;
    expect([side.model, side.tools]).toEqual([PICKS.anthropic.side, undefined]);
    expect(side.messages[0].content[0].text).toMatch(
      />\n# Café\n\nThe limit is \*\*7\*\*\.\n<\/page>\n\nQuestion: What is the limit\?$/,
    );
    expect([place.results(), site.requests.length, run.json.usage.output_tokens]).toEqual([
      ["Seven.", "Still seven."],
      2,
      50,
    ]);
  });

  test("reads a page in the charset that it declares", async () => {
    const latin1 = (text) => Buffer.from(text, "latin1");
    const equiv = `<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">`;
    const pages = [
      ["text/html", latin1('<meta charset="iso-8859-1">\x93caf\xe9\x94 \x80'), "“café” €"],
      ["text/html", latin1(`${equiv}\x93\xfa\x96\x7b`), "日本"],
      ["Text/HTML; Charset='KOI8-R'", latin1('<meta charset="utf-8">\xc4\xc1'), "да"],
      ["text/html; charset=iso-8859-1", Buffer.from("\ufeffété", "utf16le"), "été"],
      ["text/html; charset=none", Buffer.from('<!-- <meta charset="gbk"> -->été'), "été"],
      ["text/plain", Buffer.from('<meta charset="gbk"> été'), '<meta charset="gbk"> été'],
    ];
    const site = await serve(({ url }, response) => {
      const [type, bytes] = pages[url.slice(1)];
      response.writeHead(200, { "content-type": type }).end(bytes);
    });
    const repeat = ({ body }) => say(body.messages[0].content[0].text.split("\n")[1]);
    const calls = pages.map((_, index) => fetchOf(`${site.url}/${index}`));
    const place = await scratch({ script: [{ calls }, ...pages.map(() => repeat), say("done")] });
    await place.belay(["-p", "go"]);
    expect(place.results()).toEqual(pages.map(([, , text]) => text));
  });

  test("reports a redirect to another host, an error status and a bad URL", async () => {
    const other = await serve((_request, response) => response.end());
    const site = await serve((request, response) =>
      response.writeHead(request.url === "/gone" ? 404 : 302, { location: other.url }).end(),
    );
    const urls = [site.url, `${site.url}/gone`, "file:///etc/hostname"];
    const results = await runCalls(
      await scratch(),
      urls.map((url) => ["WebFetch", fetchOf(url).input]),
    );
    expect(results).toEqual(
      [other.url, "HTTP 404", "must be a URL"].map((text) => expect.stringContaining(text)),
    );
    expect(other.requests).toEqual([]);
  });

  test("upgrades to HTTPS, as the gate sees before anything is sent", async () => {
    const proxy = await serve(() => {});
    const place = await scratch({ env: { HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url } });
    await runCalls(
      place,
      [["WebFetch", fetchOf("http://docs.invalid/a").input]],
      ["--disallowed-tools", "WebFetch(domain:docs.invalid)"],
    );
    expect(place.journal().find(({ type }) => type === "decision")).toMatchObject({
      action: "WebFetch https://docs.invalid/a",
      verdict: "deny",
    });
  });

  test("reads in one turn run together", async () => {
    // Neither request is answered until both have arrived.
    const waiting = [];
    const site = await serve((_request, response) => {
      if (waiting.push(response) === 2) for (const each of waiting) each.writeHead(410).end();
    });
    const place = await scratch({
      script: [{ calls: [fetchOf(`${site.url}/1`), fetchOf(`${site.url}/2`)] }, say("ok")],
    });
    await place.belay(["-p", "go"]);
    expect(place.results()).toEqual([1, 2].map((page) => `${site.url}/${page} answered HTTP 410.`));
  });
});

describe("WebSearch", () => {
  const search = ["WebSearch", { query: "a&b=c #1", max_results: 1 }];
  const local = ["-m", "vllm/x"];

  test("uses Anthropic's own search", async () => {
    const found = {
      type: "web_search_tool_result",
      content: [{ title: "Guide", url: "https://docs.invalid/guide" }],
    };
    const events = [
      {
        type: "content_block_start",
        index: 0,
        content_block: { type: "server_tool_use", id: "s1", name: "web_search" },
      },
      { type: "content_block_start", index: 1, content_block: found },
      { type: "content_block_start", index: 2, content_block: { type: "text", text: "It says so." } },
      { type: "message_delta", delta: { stop_reason: "end_turn" } },
      { type: "message_stop" },
    ];
    const place = await scratch({ script: [callTool(...search), { events }, say("ok")] });
    await place.belay(["-p", "go"]);
    expect(place.model.requests[1].body.tools).toMatchObject([{ type: "web_search_20250305" }]);
    expect(place.results()).toEqual(["It says so.\n\nGuide\nhttps://docs.invalid/guide"]);
  });

  test("uses OpenAI's own search on the Responses wire", async () => {
    const annotations = [{ type: "url_citation", title: "Guide", url: "https://docs.invalid/guide" }];
    const output = [
      { type: "web_search_call" },
      { type: "message", content: [{ type: "output_text", text: "Yes.", annotations }] },
    ];
    const place = await scratch({
      script: [
        callTool(...search),
        { events: [{ type: "response.completed", response: { output } }] },
        say("ok"),
      ],
    });
    await place.belay(["-p", "go", "-m", "codex", "--api-key", "k"]);
    expect([place.model.requests[1].body.tools, place.results()]).toEqual([
      [{ type: "web_search" }],
      ["Yes.\n\nGuide\nhttps://docs.invalid/guide"],
    ]);
  });

  test("else uses SearXNG, with the query as text", async () => {
    const results = [1, 2].map((n) => ({
      title: `T${n}`,
      url: `https://docs.invalid/${n}`,
      content: "extract",
    }));
    const engine = await serve((_request, response) => response.end(JSON.stringify({ results })));
    const place = await scratch({ settings: { webSearch: { searxngUrl: engine.url } } });
    expect(await runCalls(place, [search], local)).toEqual(["T1\nhttps://docs.invalid/1\nextract"]);
    expect(engine.requests[0].url).toBe("/search?q=a%26b%3Dc+%231&format=json");
  });

  test("or Brave", async () => {
    const results = [
      { title: "T", url: "https://docs.invalid/", description: "an <strong>extract</strong>" },
    ];
    const engine = await serve((_request, response) => response.end(JSON.stringify({ web: { results } })));
    const place = await scratch({ env: { BRAVE_API_KEY: "dummy-brave-key", BRAVE_API_URL: engine.url } });
    expect(await runCalls(place, [search], local)).toEqual(["T\nhttps://docs.invalid/\nan extract"]);
    expect(engine.requests[0].headers["x-subscription-token"]).toBe("dummy-brave-key");
  });

  test("waits out Brave's limit for the second, and reports its limit for the month", async () => {
    const limited = (limit) => [
      429,
      { "x-ratelimit-limit": limit, "x-ratelimit-remaining": "0, 0", "x-ratelimit-reset": "1, 86400" },
    ];
    const answers = [
      limited("1, 0"),
      [200, {}, { web: { results: [{ title: "T", url: "https://docs.invalid/" }] } }],
      limited("1, 2000"),
      [422, {}, { error: { detail: "The subscription token is invalid." } }],
    ];
    const engine = await serve((_request, response) => {
      const [status, headers, body] = answers.shift();
      response.writeHead(status, headers).end(JSON.stringify(body));
    });
    const place = await scratch({ env: { BRAVE_API_KEY: "dummy-brave-key", BRAVE_API_URL: engine.url } });
    expect(await runCalls(place, [search, search, search], local)).toEqual([
      "T\nhttps://docs.invalid/",
      expect.stringContaining("quota is used up until"),
      expect.stringContaining("(HTTP 422). It says: The subscription token is invalid."),
    ]);
  });

  test("says when SearXNG has JSON turned off, or its engines fail", async () => {
    const failed = { results: [], unresponsive_engines: [["google", "CAPTCHA"]] };
    const answers = [[403], [200, failed]];
    const engine = await serve((_request, response) => {
      const [status, body] = answers.shift();
      response.writeHead(status).end(JSON.stringify(body));
    });
    const place = await scratch({ env: { SEARXNG_URL: engine.url } });
    expect(await runCalls(place, [search, search], local)).toEqual([
      expect.stringContaining("search.formats"),
      "No results, but some engines did not answer: google: CAPTCHA",
    ]);
  });

  test("and with neither, says how to get one", async () => {
    expect(await runCalls(await scratch(), [search], local)).toEqual([
      expect.stringContaining("SEARXNG_URL"),
    ]);
  });
});
