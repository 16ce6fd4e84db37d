# Runs one line in Mirage over a folder, and prints what workspace-belay.mjs does. Usage: FOLDER LINE

import asyncio, json, resource, sys, time

from mirage import DiskVFS, Workspace


async def main(root, line):
    times = []
    for _ in range(4):
        workspace = Workspace({"/data": DiskVFS(root)})
        start = time.perf_counter()
        stdout = await (await workspace.shell(line)).stdout_str()
        times.append((time.perf_counter() - start) * 1000)
    peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"times": times, "peakKiB": peak_kib, "stdout": stdout}))


asyncio.run(main(*sys.argv[1:]))
