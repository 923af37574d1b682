/** Node-RED with no editor, telemetry or installs, and with its faster, synchronous delivery. */
export function embeddedSettings(userDir) {
  return {
    userDir,
    flowFile: "flows.json",
    httpAdminRoot: false,
    httpNodeRoot: false,
    disableEditor: true,
    credentialSecret: false,
    runtimeSyncDelivery: true,
    telemetry: { enabled: false, updateNotification: false },
    externalModules: {
      autoInstall: false,
      palette: { allowInstall: false },
      modules: { allowInstall: false },
    },
    logging: { console: { level: "error" } },
  };
}
