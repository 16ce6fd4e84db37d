/** Well-known repositories, which `/marketplace` offers. None is contacted until a person chooses it. */
export const PUBLIC_SOURCES = [
  {
    address: "github:anthropics/skills/skills",
    summary: "Office documents, design, web testing and MCP servers",
  },
  {
    address: "github:openai/skills/skills/.curated",
    summary: "Pull requests, CI, Figma, notebooks and deploys",
  },
  {
    address: "github:obra/superpowers/skills",
    summary: "Planning, test-driven development, debugging and review",
  },
  { address: "github:vercel-labs/agent-skills/skills", summary: "React and the web" },
  { address: "github:huggingface/skills/skills", summary: "Datasets, model training and deployment" },
  {
    address: "github:github/awesome-copilot/skills",
    summary: "A large community collection, for many languages and clouds",
  },
] as const;

export const PUBLIC_PLUGINS = "github:anthropics/claude-plugins-official";
