export default {
  id: "hmr",
  register(api) {
    api.on("before_prompt_build", async (event, context) => {
      const { sessionId, workspaceDir } = context;
      const prependContext = await memories(sessionId, workspaceDir, event.currentUserMessage ?? event.prompt);
      return { prependContext, appendSystemContext: await briefing(sessionId, workspaceDir) };
    });
    api.on("after_tool_call", ({ toolName }, { sessionId }) => void session(sessionId).tools.push(toolName));
    api.on("after_compaction", (_, { sessionId }) => void delete session(sessionId).briefing);
    api.on("before_agent_finalize", async ({ sessionId, cwd, lastAssistantMessage, stopHookActive }) => {
      const reason = await turnEnded(sessionId, cwd, lastAssistantMessage, stopHookActive);
      return reason ? { action: "revise", reason } : undefined;
    });
  },
};
