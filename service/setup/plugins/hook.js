// What both plugins share: they turn their host's events into those of `hmr hook`.
import { execFile } from "node:child_process";

const MOST_SESSIONS = 200;
const sessions = new Map();

// Gives the text for the agent. It is empty if HMR is missing, slow or has nothing to say.
function hook(name, id, cwd, fields = {}) {
  return new Promise((resolve) => {
    const child = execFile(COMMAND[0], COMMAND.slice(1), { timeout: 5000, windowsHide: true }, (_, output) => {
      try {
        const reply = JSON.parse(output);
        resolve(reply.reason ?? reply.hookSpecificOutput.additionalContext);
      } catch {
        resolve("");
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: name, session_id: id, cwd, ...fields }));
  });
}

function session(id) {
  const found = sessions.get(id) ?? { tools: [] };
  sessions.delete(id);
  sessions.set(id, found);
  if (sessions.size > MOST_SESSIONS) sessions.delete(sessions.keys().next().value);
  return found;
}

// It stays the same until a compaction, so that the model's prompt cache holds.
function briefing(id, cwd) {
  return (session(id).briefing ??= hook("SessionStart", id, cwd));
}

async function memories(id, cwd, prompt) {
  // The daemon may have been starting when the last prompt came.
  if ((await session(id).briefing) === "") delete session(id).briefing;
  await briefing(id, cwd);
  return hook("UserPromptSubmit", id, cwd, { prompt });
}

function turnEnded(id, cwd, message, continued) {
  const fields = { last_assistant_message: message, tools_called: session(id).tools, stop_hook_active: continued };
  return hook("Stop", id, cwd, fields);
}
