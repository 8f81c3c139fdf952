export const HMR = async ({ client, directory }) => ({
  "chat.message": async ({ sessionID }, { message, parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    // A subagent's prompt is written by the agent, and not by the user.
    if (!typed.length || (await client.session.get({ path: { id: sessionID } })).data?.parentID) return;
    Object.assign(session(sessionID), { prompted: true, continued: false, agent: message.agent, model: message.model });
    const text = await memories(sessionID, directory, typed.map((part) => part.text).join("\n"));
    const id = `${typed.at(-1).id}hmr`;
    if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  },
  "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
    const text = sessionID && (await briefing(sessionID, directory));
    if (text) system.push(text);
  },
  "tool.execute.after": async ({ sessionID, tool }) => void session(sessionID).tools.push(tool),
  "experimental.text.complete": async ({ sessionID }, { text }) => void (session(sessionID).said = text),
  event: async ({ event: { type, properties } }) => {
    const known = sessions.get(properties?.sessionID);
    if (!known?.prompted) return;
    if (type === "session.compacted") delete known.briefing;
    // A turn that the user stopped must stay stopped.
    if (type === "session.error") known.continued = true;
    if (type !== "session.idle") return;
    const { said, continued, agent, model } = known;
    Object.assign(known, { said: "", continued: true });
    const text = await turnEnded(properties.sessionID, directory, said, continued);
    const body = { agent, model, parts: [{ type: "text", text, synthetic: true }] };
    if (text) await client.session.promptAsync({ path: { id: properties.sessionID }, body });
  },
});
