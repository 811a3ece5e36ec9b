"""A model's tables, and the mapping between character ids and the network's output columns."""

import numpy as np

from kanwu.characters import tables
from kanwu.characters.character_table import CharacterTable
from kanwu.characters.confusion_counts import ConfusionCounts
from kanwu.characters.lexicon import Lexicon
from kanwu.characters.ngrams import Ngrams
from kanwu.characters.phrases import Phrases
from kanwu.characters.prior import Prior
from kanwu.models.folder import ModelFolder


class DecodingResources:
    def __init__(self, model: ModelFolder) -> None:
        # A model without tables uses the default model's.
        source = model if tables.CHARACTERS in model.files else ModelFolder.open()
        self.character_table = table = CharacterTable(source.read(tables.CHARACTERS))
        self.lexicon = Lexicon(source.read(tables.WORDS), source.read(tables.WORD_ATTRIBUTES))
        self.prior = Prior(model.read(tables.PRIOR), table) if tables.PRIOR in model.files else None
        self.ngrams = Ngrams(source.read(tables.NGRAMS))
        self.phrases = Phrases(
            model.read(tables.PHRASES) if tables.PHRASES in model.files else None, self.ngrams
        )
        self.confusion_counts = ConfusionCounts(source.read(tables.CONFUSION_COUNTS))

        vocabulary = model.vocabulary
        token_ids = vocabulary.encode(table.characters)
        candidate_ids = self.prior.candidates if self.prior else np.arange(len(table))
        #: [C], the prior's column for each output column. The prior may cover more than the vocabulary.
        self.prior_columns = np.flatnonzero(token_ids[candidate_ids] != vocabulary.unk_id)
        #: [C], the character id of each output column.
        self.candidate_ids = candidate_ids[self.prior_columns]
        #: [C + 1] token ids. The last, [UNK], represents keeping a character outside the vocabulary.
        self.output_token_ids = np.append(token_ids[self.candidate_ids], vocabulary.unk_id)
        #: The output column of each character id.
        self.output_columns = np.full(len(table), len(self.candidate_ids))
        self.output_columns[self.candidate_ids] = np.arange(len(self.candidate_ids))
