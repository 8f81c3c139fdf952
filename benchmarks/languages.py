"""A German store with a multilingual embedder: the notes suite, translated by t5-small."""

from benchmarks import suites
from benchmarks.daemon import fresh_daemon
from benchmarks.recall import by_cosine, by_hmr, report, scores
from hmr import Settings
from hmr.models.choice import choose_embedder

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TRANSLATOR = "google-t5/t5-small"


def in_german(texts):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(TRANSLATOR), AutoModelForSeq2SeqLM.from_pretrained(TRANSLATOR)
    for at in range(0, len(texts), 32):
        prompts = [f"translate English to German: {text}" for text in texts[at : at + 32]]
        tokens = model.generate(**tokenizer(prompts, padding=True, return_tensors="pt"), max_new_tokens=60, num_beams=1)
        yield from tokenizer.batch_decode(tokens, skip_special_tokens=True)


def main():
    data = suites.parser(__doc__).parse_args().data
    embedder = choose_embedder(Settings(st_model=EMBEDDER))
    embedder.load()
    results = {"cosine": [], "HMR": [], "cosine, asked in English": [], "HMR, asked in English": []}
    for store in list(suites.notes(data))[:2]:
        texts = in_german([item["content"] for item in store.items] + [question.text for question in store.questions])
        items = [item | {"content": next(texts)} for item in store.items]
        german = suites.Store(items, [question._replace(text=next(texts)) for question in store.questions])
        with fresh_daemon(HMR_ST_MODEL=EMBEDDER) as daemon:
            ids = daemon.save_all(items)
            for label, asked in (("", german), (", asked in English", store._replace(items=items))):
                results[f"cosine{label}"] += scores(asked, by_cosine(asked, embedder))
                results[f"HMR{label}"] += scores(asked, by_hmr(daemon, asked, ids, "fast"), list(map(ids.index, ids)))
    report("notes in German", results)


if __name__ == "__main__":
    main()
