package rebuild

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/raft"
)

// For describes the files of one of the new members. A host whose copy the data was read from needs only the few blocks
// that have changed.
func (d *Data) For(member raft.ID, onCopy bool) (data fence.NewData, err error) {
	info, err := d.file.Stat()
	if err != nil {
		return data, err
	}
	now, sum, err := d.hashes()
	if err != nil {
		return data, err
	}
	data.OnCopy, data.Size, data.SHA256 = onCopy, info.Size(), sum
	for i, hash := range now {
		switch last := len(data.Blocks) - 1; {
		case onCopy && i < len(d.original) && hash == d.original[i]:
		case last >= 0 && data.Blocks[last].First+data.Blocks[last].Count == int64(i):
			data.Blocks[last].Count++
		default:
			data.Blocks = append(data.Blocks, fence.Stretch{First: int64(i), Count: 1})
		}
	}
	data.Files, err = d.filesOf(member)
	return data, err
}

// WriteBlocks writes blocks of the database, in gzip.
func (d *Data) WriteBlocks(w io.Writer, blocks []fence.Stretch) error {
	packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	for _, stretch := range blocks {
		section := io.NewSectionReader(d.file, stretch.First*fence.BlockSize, stretch.Count*fence.BlockSize)
		if _, err := io.Copy(packer, section); err != nil {
			return err
		}
	}
	return packer.Close()
}

// hashes returns the SHA-256 of each block of the database, and of the whole.
func (d *Data) hashes() (blocks [][sha256.Size]byte, sum string, err error) {
	whole, block := sha256.New(), make([]byte, fence.BlockSize)
	for offset := int64(0); err == nil; offset += fence.BlockSize {
		var n int
		if n, err = d.file.ReadAt(block, offset); n > 0 {
			whole.Write(block[:n])
			blocks = append(blocks, sha256.Sum256(block[:n]))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return blocks, hex.EncodeToString(whole.Sum(nil)), err
}
