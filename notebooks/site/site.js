for (const prose of document.querySelectorAll(".prose")) {
  renderMathInElement(prose, {
    delimiters: [
      { left: "$$", right: "$$", display: true },
      { left: "$", right: "$", display: false },
    ],
  });
}

// On a narrow screen a picture fits the page, and a tap shows it at its full size.
for (const picture of document.querySelectorAll(".output img")) {
  picture.addEventListener("click", () => picture.classList.toggle("enlarged"));
}
