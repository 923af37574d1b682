"""Prints the packages that the installed Home Assistant would fetch at its first start with MQTT."""
import json
from pathlib import Path

from homeassistant import bootstrap, components

waiting = [*bootstrap.CORE_INTEGRATIONS, *bootstrap.DEFAULT_INTEGRATIONS, "api", "mqtt"]
manifests = {}
while waiting:
    domain = waiting.pop()
    if domain not in manifests:
        manifest = json.loads((Path(components.__file__).parent / domain / "manifest.json").read_text())
        manifests[domain] = manifest
        waiting += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
print("\n".join(sorted({name for each in manifests.values() for name in each.get("requirements", [])})))
