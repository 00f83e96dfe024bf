from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from loom.ondevice.catalogue import TOKENIZER
from loom.ondevice.vocabulary import VocabularyOnDisk, set_vocabulary_apart

PIECES = ["<s>", "<unk>", "▁", "a", "b", "▁ab", "ba", "abba", "▁abbaba", "é", "问", "问题", "xa"]


def test_a_vocabulary_on_disk_splits_as_the_whole_tokenizer_does(tmp_path):
    whole = Tokenizer(models.Unigram([(piece, -1 - at * 7 % 5 - at / 100) for at, piece in enumerate(PIECES)], 1))
    whole.normalizer, whole.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    whole.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    whole.save(str(tmp_path / TOKENIZER))
    set_vocabulary_apart(tmp_path)
    rest = Tokenizer.from_file(str(tmp_path / TOKENIZER))
    on_disk = VocabularyOnDisk(tmp_path, rest)
    assert rest.get_vocab_size() <= 3

    @given(st.lists(st.sampled_from([*PIECES, " ", "\n", "\0", "x", "题", "e\u0301", "ａ", "🎉"])).map("".join))
    def check(text):
        expected, split = whole.encode(text), rest.post_process(on_disk.encode(text))
        assert (on_disk.ids_of(split), split.offsets) == (expected.ids, expected.offsets)

    check()
