import { linkSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DiskResource, OverlayResource } from "belay";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { complaint, lines, mount, output } from "./contract.ts";
import { filesIn, folderWith } from "./folders.ts";

describe.each([
  ["disk", DiskResource],
  ["overlay", OverlayResource],
])("%s", (_kind, Resource) => {
  /** `root-2` is beside the root, and starts like it. `links` gets the folder that holds both. */
  function start(links = (_top) => ({})) {
    const top = folderWith({ "root/d/f": "inside\n", "root/keys/k": "private\n", "root-2/s": "private\n" });
    const root = join(top, "root");
    for (const [name, target] of Object.entries(links(top))) symlinkSync(target, join(root, name));
    const resource = new Resource({ root, hidden: [join(root, "keys")] });
    return { top, resource, ws: mount(resource, "write") };
  }

  test("files belong to `user`, unless they are someone else's", async () => {
    const { top, ws } = start();
    const line = "stat -c %U d/f; ls -lG d/f | cut -d' ' -f3; find d ! -user $(whoami) -printf '%p %U\\n'";
    expect(await output(ws, line)).toBe("user\nuser\n");
    const { uid } = statSync(join(top, "root/d/f"));
    const runner = vi.spyOn(process, "geteuid").mockReturnValue(uid + 1);
    onTestFinished(() => runner.mockRestore());
    const name = uid === 0 ? "root" : uid;
    expect(await output(ws, line)).toBe(`${name}\n${name}\nd ${uid}\nd/f ${uid}\n`);
    expect(await complaint(ws, "chown -R user d")).toContain("ownership of 'd': Operation not permitted");
  });

  test("files and the mount's top show the disk's own numbers and times", async () => {
    const { top, ws } = start();
    const [root, file] = [join(top, "root"), join(top, "root/d/f")];
    linkSync(file, join(root, "twin"));
    utimesSync(file, new Date("2021-03-04"), new Date("2020-01-02"));
    utimesSync(root, new Date("2019-05-06"), new Date("2019-05-06"));
    expect(await output(ws, "stat -c '%i %h' d/f; find . -samefile twin -printf '%p %AY %TY\\n'")).toBe(
      `${statSync(file).ino} 2\n./d/f 2021 2020\n./twin 2021 2020\n`,
    );
    expect(await output(ws, "find d -type f -mtime +9 -ctime -1; date -r . +%F")).toBe("d/f\n2019-05-06\n");
    expect(await complaint(ws, "find . ! -user nobody-here -delete")).toContain(
      "not the name of a known user",
    );
  });

  test("no link leads out of the root, or into a hidden folder", async () => {
    const { top, resource, ws } = start((top) => ({
      relative: "../root-2/s",
      absolute: join(top, "root-2/s"),
      folder: "../root-2",
      chain: "relative",
      dangling: "../root-2/new",
      hidden: "keys/k",
    }));
    const before = filesIn(top);
    for (const path of ["relative", "absolute", "folder/s", "chain", "dangling", "hidden", "keys/k"])
      for (const line of [`cat ${path}`, `echo x > ${path}`, `echo x >> ${path}`, `chmod +x ${path}`]) {
        const said = await complaint(ws, line);
        expect(said, line).toContain("Permission denied");
        expect(said).not.toContain(top);
      }
    for (const line of [
      "ls folder/",
      "mkdir folder/new",
      "rm folder/s",
      "mv d/f folder/",
      "cp -r folder /tmp",
    ])
      expect(await complaint(ws, line), line).toContain("Permission denied");
    expect((await ws.execute("grep -r private .; readlink absolute")).stdout).toBe("");
    await resource.apply?.();
    expect(filesIn(top)).toEqual(before);
  });

  test("removing a link that leads out leaves what it led to", async () => {
    const { top, resource, ws } = start(() => ({ "d/out": "../../root-2" }));
    await output(ws, "rm -r d");
    await resource.apply?.();
    expect(filesIn(top)).toEqual({ "root/keys/k": "private\n", "root-2/s": "private\n" });
  });

  test("links that stay inside work, however they are written", async () => {
    const { ws } = start((top) => ({ near: "d", full: join(top, "root/d/f"), round: "../root/d/f" }));
    expect(await output(ws, "ln -s ../near/f d/up; cat near/f full round d/up")).toBe("inside\n".repeat(4));
    expect(await output(ws, "readlink full")).toBe("d/f\n");
  });

  test("a loop of links is an error", async () => {
    const { ws } = start(() => ({ a: "b", b: "a" }));
    expect(await complaint(ws, "cat a")).toContain("Too many levels");
    expect(await output(ws, "rm a b; ls")).toBe("d\n");
  });

  test("grep -r reads hidden files, and passes links by", async () => {
    const { ws } = start(() => ({ "d/self": ".", out: "../root-2" }));
    await output(ws, "mkdir .github; cp d/f .github/ci; cp d/f .env");
    expect(lines(await output(ws, "grep -rl inside /m"))).toEqual(["/m/.env", "/m/.github/ci", "/m/d/f"]);
  });

  test.each([
    "ln -s ../root-2 out",
    "ln -s /tmp out",
    "ln -s keys/k out",
    "ln -s later/.. out && ln -s . later",
    "ln -s .. d/up && mv d/up out",
    "mkdir d/e && ln -s ../.. d/e/up && mv d/e out",
  ])("`%s` makes no link that would lead another program out", async (line) => {
    const { ws } = start();
    expect(await complaint(ws, line)).toContain("stay inside its mount");
    expect(await output(ws, "test -L out || test -L out/up || echo none")).toBe("none\n");
  });

  test("rm and mv act on a link itself, wherever it leads", async () => {
    const { ws } = start(() => ({ folder: "d", dangling: "nowhere", out: "../root-2" }));
    expect(await output(ws, "mv folder a; mv dangling b; readlink a b")).toBe("d\nnowhere\n");
    expect(await output(ws, "rm a b out; ls; cat d/f")).toBe("d\ninside\n");
  });

  test("a folder moves with the links that stay inside it", async () => {
    const { ws } = start();
    expect(await output(ws, "mkdir d/e; ln -s ../f d/e/up; mv d z; cat z/e/up")).toBe("inside\n");
  });

  test("a root that is not a folder is refused at once", () => {
    const root = join(folderWith({ file: "" }), "file");
    expect(() => new Resource({ root })).toThrow(`there is no folder ${root}`);
    for (const options of [{}, { root: "" }]) expect(() => new Resource(options)).toThrow('give it a "root"');
  });
});
