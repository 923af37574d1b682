import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findProgram } from "./needs.ts";

/** Gives the function that opens an editor's page. A test fails if the page throws or calls another host. */
export function inChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram("chromium") });
  });
  afterAll(() => browser?.close());

  /** `beside` is a page whose browser window gets a new tab. */
  return async function open({ url }, beside = undefined) {
    const context =
      beside?.context() ?? (await browser.newContext({ viewport: { width: 1440, height: 860 } }));
    const page = await context.newPage();
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error));
    page.on(
      "request",
      (request) => request.url().startsWith(new URL(url).origin) || troubles.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(troubles).toEqual([]);
    });
    await page.goto(url);
    return {
      page,
      node: (name) => page.locator(`.react-flow__node[data-id="${name}"]`),
      press: (name) => page.getByRole("button", { name, exact: true }).click(),
      shows: (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor(),
      async enter(label, text) {
        await page.getByLabel(label, { exact: true }).fill(text);
        await page.keyboard.press("Enter");
      },
    };
  };
}
