# The course's targets. The Makefile at the root includes this.

LESSONS = $(sort $(wildcard notebooks/*.ipynb))
NOTEBOOKS = $(LESSONS) $(sort $(wildcard notebooks/solutions/*.ipynb))
JUPYTER = GO='$(GO)' bash notebooks/jupyter.sh
PARALLEL ?= 1
STAGES ?= data notebooks figures

.PHONY: tour notebooks lab repl site record test-jupyter

tour: $(QRLAB) ## Run the tour notebook on the best device present
	@echo 'Running the tour. The first run also builds the GoNB kernel and the plotting library.'
	$(QRLAB) notebook run notebooks/00_tour.ipynb -o build/notebooks

notebooks: $(QRLAB) ## Run every notebook and solution into build/notebooks, and audit the exercises
	$(GO) build ./notebooks/... ./qrlib/...
	$(QRLAB) notebook run $(NOTEBOOKS) -o build/notebooks --parallel $(PARALLEL) --timeout 10m
	$(GO) run ./notebooks/exercise/audit build/notebooks $(LESSONS)

lab: ## Open the course in JupyterLab
	$(JUPYTER) lab $(LAB_FLAGS)

repl: $(QRLAB) ## Start a Go prompt with qrlab imported
	$(QRLAB) repl -o build/charts

site: ## Render the course to HTML in build/site
	$(JUPYTER) site build/site

record: ## On a GPU, refresh the recorded sweeps, the notebooks' outputs and the figures
	bash notebooks/record.sh $(STAGES)

test-jupyter: ## Test the course under Jupyter, and its widgets in Chromium
	$(JUPYTER) run $(GO) test -tags jupyter -count=1 -timeout 15m ./notebooks
