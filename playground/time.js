// Prints, for each file named, the milliseconds that the page takes to compile it: at first and at best.
import { readFileSync } from "node:fs";
import { enter, open, press, textOf } from "./browser.js";

const RUNS = 5;

const { page, close } = await open();
try {
  for (const file of process.argv.slice(2)) {
    await page.reload();
    await enter(page, readFileSync(file, "utf8"));
    const times = [];
    while (times.length < RUNS) {
      await press(page, "run");
      times.push(Number((await textOf(page, "#status")).match(/^Compiled in (\d+) ms/)[1]));
    }
    console.log(`${times[0]} ${Math.min(...times)}`);
  }
} finally {
  await close();
}
