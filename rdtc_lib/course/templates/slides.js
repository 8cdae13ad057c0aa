// Cell metadata cannot break inside a cell, and only the browser knows a block's true height.
// So slides break where the metadata says, at each heading, and wherever one is full.
const WIDTH = 1280, HEIGHT = 720, ROOM = 610, LEAST_ZOOM = 0.8;
const slides = [];
let shown = 0;

const isHeading = (block) => block?.matches("h1, h2, h3");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function addSlide(topic) {
  const slide = make("section"), content = make("div");
  slide.append(make("header", { textContent: topic }), content, make("footer"));
  document.body.append(slide);
  slides.push(slide);
  return content;
}

// A heading or a line of code stays with what follows; an answer, note or formula with its lead-in.
function staysWith(previous, block) {
  const follows = block.matches("details, :has(.rdtc-still-note), :has(> .MathJax_Display)");
  const isShortCode = previous.matches(".highlight") && previous.offsetHeight < 100;
  return follows || isHeading(previous) || (isShortCode && previous.nextElementSibling === block);
}

function paginate() {
  const main = document.querySelector("main"), groups = [];
  const answers = main.querySelectorAll("details:not(.collapsed)");
  for (const cell of main.querySelectorAll(".cell:not([data-slide=skip], [data-slide=notes])")) {
    const blocks = [...cell.children];
    const marked = cell.dataset.slide.endsWith("slide") && !blocks.some(isHeading);
    blocks.forEach((block, index) => {
      const previous = groups.at(-1)?.blocks.at(-1);
      if (previous && staysWith(previous, block)) groups.at(-1).blocks.push(block);
      else groups.push({ blocks: [block], breaks: isHeading(block) || (marked && index === 0) });
    });
  }
  answers.forEach((answer) => (answer.open = true)); // leave room for them
  let content, topic = document.title;
  for (const { blocks, breaks } of groups) {
    if (content && !breaks) content.append(...blocks);
    if (!content || breaks || content.offsetHeight * LEAST_ZOOM > ROOM) {
      content = addSlide(isHeading(blocks[0]) ? "" : topic);
      content.append(...blocks);
    }
    if (isHeading(blocks[0])) topic = blocks[0].innerText;
  }
  slides.forEach((slide, index) => {
    const [, content, footer] = slide.children;
    const zoom = Math.min(1, ROOM / content.offsetHeight, content.offsetWidth / content.scrollWidth);
    content.style.scale = zoom;
    footer.textContent = `${document.title} · ${index + 1} / ${slides.length}`;
  });
  answers.forEach((answer) => (answer.open = false));
  main.remove();
}

function show(index) {
  shown = Math.max(0, Math.min(index, slides.length - 1));
  slides.forEach((slide, other) => (slide.hidden = other !== shown));
  const fit = Math.min(innerWidth / WIDTH, innerHeight / HEIGHT);
  document.body.style.setProperty("--fit", fit);
  location.replace(`#${shown + 1}`);
}

function start() {
  paginate();
  onhashchange = onresize = () => show((parseInt(location.hash.slice(1)) || 1) - 1);
  onhashchange();
  onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, End: Infinity,
                   ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -Infinity }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(shown + step);
  };
  onclick = (event) => {
    if (event.target.closest("a, details") || !getSelection().isCollapsed) return;
    show(shown + (event.clientX < innerWidth / 4 ? -1 : 1));
  };
}

addEventListener("load", () => MathJax.Hub.Register.StartupHook("End", start));
