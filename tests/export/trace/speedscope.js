// Usage: node speedscope.js VIEWER_FOLDER TRACE.json [SCREENSHOT.png]
// Opens the trace in speedscope, and prints "THREAD: NAME" for the rows of each thread's Sandwich view. It fails if
// speedscope complains, as it does of slices that do not nest.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const {pathToFileURL} = require('node:url');
const {Browser, Page} = require('../html/browser.js');

const PATIENCE = 120_000; // milliseconds
const [viewer, trace, screenshot] = process.argv.slice(2);

// This is how speedscope's own command hands a file over.
function address() {
    const script = path.resolve(`${trace}.js`);
    fs.writeFileSync(script, `speedscope.loadFileFromBase64('trace.json', '${fs.readFileSync(trace, 'base64')}')`);
    return `${pathToFileURL(path.join(viewer, 'dist/release/index.html'))}#localProfilePath=${script}`;
}

function complaints(browser) {
    const isComplaint = ({method, params}) =>
        ['Runtime.exceptionThrown', 'Page.javascriptDialogOpening'].includes(method) ||
        (method === 'Runtime.consoleAPICalled' && ['warning', 'error'].includes(params.type));
    return browser.events.filter(isComplaint).map(event => JSON.stringify(event));
}

// The toolbar reads "demo (pid 7), Game (tid 2) (2/6)".
async function shownThread(page, number) {
    for (;; await page.settle()) {
        assert.deepEqual(complaints(page.browser), []);
        const found = (await page.text('body')).match(/, (.+) \(tid \d+\) \((\d+)\/(\d+)\)/);
        if (found && Number(found[2]) === number)
            return {name: found[1], count: Number(found[3])};
    }
}

async function read(page) {
    await page.open();
    const {count} = await shownThread(page, 1);
    for (let number = 1; number <= count; number++) {
        const {name} = await shownThread(page, number);
        if (screenshot && name === 'Game')
            fs.writeFileSync(screenshot, (await page.browser.send('Page.captureScreenshot')).data, 'base64');
        await page.press('3');
        await page.settle();
        if (number === 1) // only the rows in view exist, so the longest must come first
            await page.click('th', 'Total');
        await page.settle();
        for (const row of await page.texts('tr td:last-child'))
            console.log(`${name}: ${row}`);
        await page.press('1', 'n');
    }
}

// speedscope draws with WebGL.
const browser = new Browser(['--use-angle=swiftshader', '--enable-unsafe-swiftshader']);
const timeUp = new Promise(resolve => setTimeout(resolve, PATIENCE).unref());
Promise.race([read(new Page(browser, address())), timeUp.then(() => assert.fail('timed out'))])
    .catch(error => {
        console.error(error);
        process.exitCode = 1;
    })
    .finally(() => browser.close());
