// Connects the form round this script to the kernel that displayed it, through
// the Jupyter server that served the page.
(() => {
  const form = document.currentScript.closest(".qrlab-form")
  const [controls, status, results] = ["fieldset", ".status", ".results"].map(part => form.querySelector(part))
  const settings = document.getElementById("jupyter-config-data")
  if (!settings || !form.dataset.kernel) return
  const address = new URL(`${JSON.parse(settings.textContent).baseUrl}api/kernels/${form.dataset.kernel}`, location.href)

  const deadText = status.textContent
  const session = `qrlab-${Math.random().toString(36).slice(2)}`
  /** @type {Map<string, {outputs: object[], resolve: function(object[])}>} the requests under way, by identifier */
  const requests = new Map()
  /** @type {?WebSocket} */
  let socket = null
  let sent = 0, drawing = false, lastProbe = 0
  const probeInterval = 10000 // ms

  /** @param {boolean} alive */
  function setAlive(alive) {
    if (alive && !controls.disabled) return
    controls.disabled = !alive
    controls.style.opacity = alive ? 1 : 0.4
    status.textContent = alive ? "Change anything, and the pictures follow." : deadText
    drawing = false
  }

  /**
   * Runs code as a cell that the notebook does not show.
   * @param {string} code
   * @returns {Promise<object[]>} the messages with its outputs
   */
  function execute(code) {
    const id = `${session}-${++sent}`
    socket.send(JSON.stringify({
      channel: "shell", parent_header: {}, metadata: {},
      header: {msg_id: id, msg_type: "execute_request", session, username: "", version: "5.3"},
      content: {code, silent: true, store_history: false, allow_stdin: false},
    }))
    return new Promise(resolve => requests.set(id, {outputs: [], resolve}))
  }

  /** Asks whether the kernel is still the one that knows the form's function. */
  async function probe() {
    lastProbe = Date.now()
    if (controls.disabled) status.textContent = "Waiting for the kernel…"
    const outputs = await execute("!echo $GONB_TMP_DIR")
    setAlive(outputs.some(message => message.content.text?.includes(form.dataset.life)))
  }

  /** @param {object} message */
  function receive(message) {
    const {msg_id: id, msg_type: asked} = message.parent_header
    const state = message.content.execution_state, request = requests.get(id)
    if (state === "restarting" || state === "dead") {
      setAlive(false)
    } else if (state === "idle" && asked === "kernel_info_request") { // the page asks after a restart
      probe()
    } else if (request && state === "idle") {
      requests.delete(id)
      request.resolve(request.outputs)
    } else if (request && message.channel === "iopub") {
      request.outputs.push(message)
    }
  }

  /** @returns {?string} the call that the controls stand for, unless one is invalid */
  function call() {
    const fields = [...controls.elements].filter(field => field.type !== "checkbox" || field.checked)
    if (!fields.every(field => field.reportValidity())) return null
    const values = fields.map(field => field.type === "number" ? field.valueAsNumber : JSON.stringify(field.value))
    return `${form.dataset.function}(${values.join(", ")})`
  }

  /**
   * @param {object} message
   * @returns {string|HTMLElement}
   */
  function render({content: {data = {}, metadata, name, text}}) {
    const element = (tag, properties) => Object.assign(document.createElement(tag), properties)
    if (data["image/png"]) {
      return element("img", {src: `data:image/png;base64,${data["image/png"]}`, alt: data["text/plain"], width: metadata["image/png"].width})
    }
    if (data["text/html"]) return element("div", {innerHTML: data["text/html"]})
    const plain = name === "stdout" ? text : data["text/plain"]
    return plain ? element("pre", {textContent: plain}) : ""
  }

  /** Draws the present choice, and again if that has changed meanwhile. */
  async function draw() {
    const code = call()
    if (drawing || !code) return
    drawing = true
    status.textContent = "Working… The notebook's stop button interrupts."
    results.style.opacity = 0.4
    const outputs = await execute(`%%\n${code}`)
    drawing = false
    const faults = outputs.map(({content}) => content.evalue ?? (content.name === "stderr" ? content.text : "")).join("")
    status.textContent = `${code}\n${faults.replace(/^exit status 1$/m, "")}`.trim()
    results.replaceChildren(...outputs.map(render))
    results.style.opacity = 1
    for (let first = form.closest(".jp-OutputArea-child")?.nextElementSibling; first; first = first.nextElementSibling) {
      first.style.display = "none" // the view that the cell itself drew
    }
    if (call() !== code) draw()
  }

  /** Holds a connection while the form is on the page and the server has its kernel. */
  async function watch() {
    const answer = form.isConnected ? await fetch(address).catch(() => null) : null
    if (!answer?.ok) {
      socket?.close()
      setAlive(false)
    } else if (!socket) {
      socket = new WebSocket(`${address.href.replace(/^http/, "ws")}/channels?session_id=${session}`)
      socket.onopen = probe
      socket.onmessage = event => receive(JSON.parse(event.data))
      socket.onclose = () => {
        socket = null
        setAlive(false)
      }
    } else if (!controls.disabled && Date.now() - lastProbe > probeInterval) {
      // A restart can go unseen: what the new kernel says before the socket has rejoined it is lost.
      const {execution_state: state} = await answer.json()
      if (state !== "busy") probe()
    }
    if (answer?.status !== 404) setTimeout(watch, 2000)
  }

  controls.addEventListener("change", draw)
  watch()
})()
