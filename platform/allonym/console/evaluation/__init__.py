"""Corpora, their documents, and the runs that measure a policy on them."""

from allonym.console.evaluation import corpora, documents, drafts, mistakes, runs, uploads
from allonym.console.site import site

_CORPUS = "corpora/<int:corpus>/"
_UPLOAD = f"{_CORPUS}uploads/<int:upload>/"
_DOCUMENT = f"{_CORPUS}documents/<int:document>/"
_RUN = "evaluations/<int:pk>/"

site.add_page("corpora/", corpora.Corpora, "corpora")
site.add_page("corpora/add/", uploads.NewCorpus, "corpus_add")
site.add_page("corpora/save-text/", documents.SaveText, "corpus_save_text")
site.add_page(_CORPUS, corpora.Overview, "corpus")
site.add_page(f"{_CORPUS}settings/", corpora.Settings, "corpus_settings")
site.add_page(f"{_CORPUS}delete/", corpora.Delete, "corpus_delete")
site.add_page(f"{_CORPUS}export/", corpora.Export, "corpus_export")
site.add_page(f"{_CORPUS}run/", runs.Start, "corpus_run")
site.add_page(f"{_CORPUS}uploads/", uploads.AddFiles, "corpus_upload")
site.add_page(_UPLOAD, uploads.PreviewPage, "upload")
site.add_page(f"{_UPLOAD}discard/", uploads.Discard, "upload_discard")
site.add_page(f"{_CORPUS}documents/", documents.Documents, "corpus_documents")
site.add_page(_DOCUMENT, documents.Review, "document")
site.add_page(f"{_DOCUMENT}save/", documents.SaveLabels, "document_save")
site.add_page(f"{_DOCUMENT}delete/", documents.Delete, "document_delete")
site.add_page("evaluations/", runs.Runs, "runs")
site.add_page(_RUN, runs.Results, "run")
site.add_page(f"{_RUN}cancel/", runs.Cancel, "run_cancel")
site.add_page(f"{_RUN}resume/", runs.Resume, "run_resume")
site.add_page(f"{_RUN}delete/", runs.Delete, "run_delete")
site.add_page(f"{_RUN}misses/", mistakes.Misses, "run_misses")
site.add_page(f"{_RUN}false-finds/", mistakes.FalseFinds, "run_false_finds")
site.add_page(f"{_RUN}comparison/", mistakes.ComparisonPage, "run_comparison")
site.add_page(f"{_RUN}mistakes/<int:mistake>/fix/", mistakes.Fix, "run_fix")
site.add_page(f"{_RUN}run-draft/", runs.RunDraft, "run_draft")
site.add_page(f"{_RUN}draft/", drafts.Entries, "run_draft_entries")
site.add_page(f"{_RUN}draft/<int:draft>/remove/<int:position>/", drafts.Remove, "run_draft_remove")
site.add_page(f"{_RUN}draft/discard/", drafts.Discard, "run_draft_discard")
site.add_page(f"{_RUN}draft/publish/", drafts.Publish, "run_publish")
