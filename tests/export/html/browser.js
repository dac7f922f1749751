// Usage: node browser.js PAGE.html <SCRIPT
// Opens the page in headless Chromium, over the DevTools pipe, and runs the script with `page` and `assert`. It fails
// too if the page asks for anything but itself, opens a dialog, or logs an error.
'use strict';

const assert = require('node:assert/strict');
const {spawn} = require('node:child_process');
const {once} = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const {pathToFileURL} = require('node:url');

const PATIENCE = 120_000; // milliseconds

// With the pipe it listens on no port, and it looks up no host.
const FLAGS = ['--headless', '--remote-debugging-pipe', '--disable-gpu', '--disable-quic', '--no-first-run',
               '--disable-background-networking', '--disable-component-update', '--disable-sync',
               '--disable-dev-shm-usage', '--host-resolver-rules=MAP * ~NOTFOUND',
               ...process.getuid() === 0 ? ['--no-sandbox'] : []];

class Browser {
    constructor(flags = []) {
        this.profile = fs.mkdtempSync(path.join(os.tmpdir(), 'llm-chromium-'));
        this.process = spawn('chromium-headless-shell', [...FLAGS, ...flags, `--user-data-dir=${this.profile}`],
                             {stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe']});
        this.ended = once(this.process, 'exit');
        this.calls = [];
        this.events = [];
        this.log = '';
        this.process.stderr.on('data', text => this.log += text);
        let pending = '';
        this.process.stdio[4].setEncoding('utf8').on('data', text => {
            const messages = (pending + text).split('\0');
            pending = messages.pop();
            for (const message of messages.map(json => JSON.parse(json)))
                'id' in message ? this.calls[message.id](message) : this.events.push(message);
        });
    }

    async send(method, params = {}) {
        const {result, error} = await new Promise(resolve => {
            const id = this.calls.push(resolve) - 1;
            this.process.stdio[3].write(`${JSON.stringify({id, method, params, sessionId: this.session})}\0`);
        });
        assert.ok(!error, `${method}: ${error?.message}`);
        return result;
    }

    async close() {
        this.process.stdio[3].destroy(); // which tells it to quit
        const timer = setTimeout(() => this.process.kill('SIGKILL'), 10_000);
        await this.ended;
        clearTimeout(timer);
        fs.rmSync(this.profile, {recursive: true, force: true, maxRetries: 5});
    }
}

// Elements are named by a selector and, where that is not enough, by the start of their text.
class Page {
    constructor(browser, url) {
        Object.assign(this, {browser, url});
    }

    async open() {
        const {browser} = this;
        const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
        browser.session = (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
        for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
            await browser.send(`${domain}.enable`);
        await browser.send('Emulation.setFocusEmulationEnabled', {enabled: true});
        await this.resize(1280, 900);
        browser.events = [];
        await browser.send('Page.navigate', {url: this.url});
        while (!browser.events.some(({method}) => method === 'Page.loadEventFired'))
            await new Promise(resolve => setTimeout(resolve, 20));
        await this.settle();
    }

    troubles() {
        const alarms = ['Runtime.exceptionThrown', 'Runtime.consoleAPICalled', 'Log.entryAdded',
                        'Page.javascriptDialogOpening'];
        const isRequest = ({method, params}) => method === 'Network.requestWillBeSent' && params.request.url !== this.url;
        return this.browser.events.filter(event => alarms.includes(event.method) || isRequest(event))
                                  .map(event => JSON.stringify(event));
    }

    // Calls a function in the page.
    async run(action, ...values) {
        const {result, exceptionDetails} = await this.browser.send('Runtime.evaluate',
            {expression: `(${action})(...${JSON.stringify(values)})`, awaitPromise: true, returnByValue: true});
        assert.ok(!exceptionDetails, exceptionDetails?.exception.description);
        return result.value;
    }

    async settle() {
        await this.run(async () => {
            for (let frame = 0; frame < 3; frame++)
                await new Promise(requestAnimationFrame);
        });
    }

    async resize(width, height) {
        await this.browser.send('Emulation.setDeviceMetricsOverride',
                                {width, height, deviceScaleFactor: 1, mobile: width < 600});
        await this.settle();
    }

    async prefer(scheme) {
        await this.browser.send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value: scheme}]});
    }

    // Of those that are shown, with white space made one space.
    texts(selector) {
        return this.run(selector => [...document.querySelectorAll(selector)].filter(node => node.checkVisibility())
            .map(node => (node.innerText ?? node.textContent).replace(/\s+/g, ' ').trim()), selector);
    }

    async text(selector) {
        return (await this.texts(selector))[0];
    }

    // Scrolls to it first.
    box(selector, text = '') {
        return this.run((selector, text) => {
            const node = [...document.querySelectorAll(selector)].find(({textContent}) => textContent.startsWith(text));
            node.scrollIntoView({block: 'nearest'});
            return node.getBoundingClientRect().toJSON();
        }, selector, text);
    }

    // `across` and `down` are fractions of the box.
    async mouse(type, box, across = 0.5, down = 0.5) {
        await this.browser.send('Input.dispatchMouseEvent', {
            type, x: box.x + box.width * across, y: box.y + box.height * down,
            ...type !== 'mouseMoved' && {button: 'left', clickCount: 1}});
    }

    async hover(selector, across, down) {
        await this.mouse('mouseMoved', await this.box(selector), across, down);
        await this.settle();
    }

    async click(selector, text) {
        const box = await this.box(selector, text);
        await this.mouse('mousePressed', box);
        await this.mouse('mouseReleased', box);
    }

    async drag(selector, from, to) {
        const box = await this.box(selector);
        await this.mouse('mousePressed', box, from);
        await this.browser.send('Input.dispatchMouseEvent',
                                {type: 'mouseMoved', x: box.x + box.width * to, y: box.y + box.height / 2, button: 'left'});
        await this.mouse('mouseReleased', box, to);
    }

    async press(...keys) {
        for (const key of keys) {
            const typed = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;
            const windowsVirtualKeyCode = {Tab: 9, Enter: 13}[key];
            await this.browser.send('Input.dispatchKeyEvent', {type: 'keyDown', key, text: typed, windowsVirtualKeyCode});
            await this.browser.send('Input.dispatchKeyEvent', {type: 'keyUp', key});
        }
    }
}

async function main() {
    const AsyncFunction = main.constructor;
    const script = new AsyncFunction('page', 'assert', fs.readFileSync(0, 'utf8'));
    const browser = new Browser();
    const page = new Page(browser, pathToFileURL(process.argv[2]).href);
    const timeUp = new Promise(resolve => setTimeout(resolve, PATIENCE).unref());
    try {
        await Promise.race([
            page.open().then(() => assert.deepEqual(page.troubles(), [])).then(() => script(page, assert)),
            browser.ended.then(() => assert.fail(`Chromium ended early:\n${browser.log}`)),
            timeUp.then(() => assert.fail(`timed out: ${page.troubles()}`)),
        ]);
        assert.deepEqual(page.troubles(), []);
    } finally {
        await browser.close();
    }
}

module.exports = {Browser, Page};
if (require.main === module) {
    main().catch(error => {
        console.error(error);
        process.exitCode = 1;
    });
}
