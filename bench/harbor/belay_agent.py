"""This checkout of Belay as an agent for Harbor, the runner of Terminal-Bench. README.md has the command."""

import asyncio
import functools
import json
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.installed.node_install import nvm_node_install_snippet
from harbor.agents.options import Cli, InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from pydantic import Field

CHECKOUT = Path(__file__).resolve().parents[2]

# Belay and its Node stay off the PATH, so that a task sees the tools of its own image.
FOLDER = "/installed-agent/belay"
BELAY = f"{FOLDER}/node {FOLDER}/node_modules/belay/dist/main.cjs"

NODE_IS_RECENT = (
    "command -v npm >/dev/null && "
    "node -e 'const [major, minor] = process.versions.node.split(\".\").map(Number);"
    " process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)'"
)

# Harbor's names for providers, where Belay's differ.
PROVIDERS = {
    "amazon-bedrock": "bedrock",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "together_ai": "together",
    "vertex_ai": "vertex",
}

# Nobody rewinds a trial, and the copies would fill its logs.
SETTINGS = {"checkpoints": False}


@functools.cache
def packed_checkout() -> tempfile.TemporaryDirectory:
    """A folder that holds the checkout's tarball. It is built once for all trials, and goes when Harbor ends."""
    folder = tempfile.TemporaryDirectory(prefix="belay-harbor-")
    packing = subprocess.run(
        ["npm", "pack", "--pack-destination", folder.name], cwd=CHECKOUT, capture_output=True, text=True
    )
    if packing.returncode != 0:
        raise RuntimeError(f"npm pack failed in {CHECKOUT}:\n{packing.stderr}")
    return folder


def payments_in(journal: Path) -> list[dict]:
    """A journal's usage entries, which cover its subagents too. A run that was killed may end in half a line."""
    lines = journal.read_bytes().split(b"\n")[:-1]
    return [entry for entry in map(json.loads, filter(None, lines)) if entry["type"] == "usage"]


class BelayOptions(InstalledAgentOptions):
    reasoning_effort: Annotated[Literal["low", "medium", "high", "xhigh", "max"] | None, Cli("--effort")] = Field(
        default=None, description="How hard the model reasons."
    )
    max_turns: Annotated[int | None, Cli("--max-turns")] = Field(
        default=None, ge=1, description="The most replies for one task."
    )
    max_cost: Annotated[float | None, Cli("--max-cost")] = Field(
        default=None, gt=0, description="The most US dollars for one task."
    )


class Belay(BaseInstalledAgent):
    capabilities = AgentCapabilities(base_url=True, reasoning_effort=True, native_web_tools=True)
    MODEL_CONNECTION = ModelConnectionSpec(base_url_destination_names={"default": None})
    options_model = BelayOptions
    options: BelayOptions

    _packing = asyncio.Lock()

    @staticmethod
    def name() -> str:
        return "belay"

    def get_version_command(self) -> str:
        return f"{BELAY} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("belay ")

    async def install(self, environment: BaseEnvironment) -> None:
        if self.options.version:
            raise ValueError("Belay is installed from this checkout. For another version, check that one out.")
        async with self._packing:
            packed = await asyncio.to_thread(packed_checkout)
        await self.exec_as_root(environment, f"mkdir -p {FOLDER}")
        await environment.upload_file(next(Path(packed.name).glob("*.tgz")), f"{FOLDER}/belay.tgz")

        steps = [f"cd {FOLDER}", f"export HOME={FOLDER}"]
        if (await environment.exec(NODE_IS_RECENT, user="root")).return_code != 0:
            await self.ensure_system_dependencies(environment, ("curl",))
            steps += ["unset NVM_DIR XDG_CONFIG_HOME", nvm_node_install_snippet()]
        steps += [
            "npm install --prefix . --ignore-scripts --no-audit --no-fund ./belay.tgz",
            'ln -sf "$(node -p process.execPath)" node',
            f"{BELAY} --version",
        ]
        await self.exec_as_root(environment, " && ".join(steps))

    def _model_and_env(self) -> tuple[str, dict[str, str]]:
        """The model as Belay names it, and the variables that hold its provider's key and URL."""
        provider, _, model = (self.model_name or "").partition("/")
        if not model:
            raise ValueError("Name the model as PROVIDER/NAME, such as anthropic/claude-sonnet-4-6.")
        provider = PROVIDERS.get(provider, provider)
        connection = self.model_connection
        prefix = provider.upper().replace("-", "_")
        own = {f"{prefix}_API_KEY": connection.api_key, f"{prefix}_API_URL": connection.execution_base_url}
        return f"{provider}/{model}", {**connection.env, **{name: value for name, value in own.items() if value}}

    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        model, env = self._model_and_env()
        logs = shlex.quote(str(self.environment_logs_dir))
        # The container is the sandbox, and nobody is there to answer a question.
        flags = ["-p", "-", "-m", model, "--yes", "--trust", "--json", "--verbose"]
        if self.options.disable_web_search:
            flags += ["--disallowed-tools", "WebFetch,WebSearch"]
        steps = [
            f"mkdir -p {logs}/belay",
            f"echo {shlex.quote(json.dumps(SETTINGS))} > {logs}/belay/settings.json",
            f"printf %s {shlex.quote(instruction)} | {BELAY} {shlex.join(flags)} {self.build_cli_flags()}"
            f" 2> {logs}/progress.jsonl | tee {logs}/result.json",
        ]
        home = {"BELAY_HOME": f"{self.environment_logs_dir}/belay", "BELAY_KEYCHAIN": "off"}
        await self.exec_as_agent(environment, " && ".join(steps), env={**env, **home})

    def populate_context_post_run(self, context: AgentContext) -> None:
        """Counts from the journal, since a run that Harbor stops at its time limit prints no result."""
        journals = self.logs_dir.glob("belay/projects/*/sessions/*.jsonl")
        payments = [payment for journal in journals for payment in payments_in(journal)]
        if not payments:
            return

        def total(*fields: str) -> int:
            return sum(payment["usage"][field] for payment in payments for field in fields)

        context.n_input_tokens = total("inputTokens", "cacheReadTokens", "cacheWriteTokens")
        context.n_cache_tokens = total("cacheReadTokens")
        context.n_output_tokens = total("outputTokens")
        if all("costUsd" in payment for payment in payments):
            context.cost_usd = sum(payment["costUsd"] for payment in payments)
