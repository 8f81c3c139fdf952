// Other people read a group chat, and write in it.
const isShared = ({ sessionKey }) => /:(group|channel):/.test(sessionKey ?? "");
// Heartbeats, timers and other agents send prompts too.
const isTyped = ({ trigger = "user", inputProvenance }) =>
  trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";

export default {
  id: "hmr",
  register(api) {
    api.on("before_prompt_build", async (event, context) => {
      const { sessionId, workspaceDir } = context;
      if (isShared(context)) return;
      const prompt = event.currentUserMessage ?? event.prompt;
      const prompted = (session(sessionId).prompted = isTyped(context));
      const prependContext = prompted ? await memories(sessionId, workspaceDir, prompt) : "";
      return { prependContext, appendSystemContext: await briefing(sessionId, workspaceDir) };
    });
    api.on("after_tool_call", ({ toolName }, { sessionId }) => void session(sessionId).tools.push(toolName));
    api.on("after_compaction", (_, { sessionId }) => void delete session(sessionId).briefing);
    api.on("before_agent_finalize", async ({ sessionId, cwd, lastAssistantMessage, stopHookActive }) => {
      if (!session(sessionId).prompted) return;
      const reason = await turnEnded(sessionId, cwd, lastAssistantMessage, stopHookActive);
      return reason ? { action: "revise", reason } : undefined;
    });
  },
};
