import { createRoot } from "react-dom/client";
import { App } from "./shell/app.tsx";
import { listenToKeys } from "./shell/keys.ts";
import { startSession } from "./state/session.ts";

startSession();
listenToKeys();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
