// Opens the page in headless Chromium, and does there what a user does.
import puppeteer from "puppeteer-core";
import { build, serve } from "./build.js";

/** Builds and serves the page. Gives its tab, and what ends the browser and the server. */
export async function open(options = {}) {
  const bundler = await build();
  const browser = await puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    // Chromium's sandbox refuses to start as root, which CI is.
    args: process.getuid() === 0 ? ["--no-sandbox"] : [],
    defaultViewport: { width: 1280, height: 720 },
    ...options,
  });
  const page = await browser.newPage();
  await page.goto(await serve(bundler, 0));
  return { page, close: () => Promise.all([browser.close(), bundler.dispose()]) };
}

export const textOf = (page, selector) => page.$eval(selector, (node) => node.textContent);

export async function chord(page, key) {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

/** Pastes a program in place of the one in the editor. */
export async function enter(page, source) {
  await page.click(".cm-content");
  await chord(page, "a");
  await page.$eval(".cm-content", (node, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    node.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, source);
}

/** Waits for the job to end, and gives the output. */
export async function outcome(page) {
  await page.waitForSelector("#stop:disabled");
  return textOf(page, "#output");
}

export async function press(page, id) {
  await page.click(`#${id}`);
  return outcome(page);
}
