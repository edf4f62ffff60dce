package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/model/op"
)

// repointFlag is --repoint, whose address may be left out.
type repointFlag struct {
	asked *op.Repointing
	flags *pflag.FlagSet
	// before counts the arguments that came before it.
	before int
}

func addRepointFlag(flags *pflag.FlagSet, asked *op.Repointing) {
	flags.VarPF(&repointFlag{asked: asked, flags: flags}, "repoint", "",
		"move the kubelets and settings that depend on the host: to --repoint=ADDRESS, "+
			"else to the cluster's balanced address, else to a controller that stays").NoOptDefVal = "true"
}

func (f *repointFlag) String() string { return f.asked.To }

// Type makes the help show no value, as for a switch.
func (f *repointFlag) Type() string { return "bool" }

func (f *repointFlag) Set(text string) error {
	f.before = f.flags.NArg()
	switch text = strings.TrimSpace(text); text {
	case "":
		return errors.New("the address is blank")
	case "true", "false":
		on, _ := strconv.ParseBool(text)
		*f.asked = op.Repointing{On: on}
	default:
		*f.asked = op.Repointing{On: true, To: text}
	}
	return nil
}

// checkRepointFlag keeps `cp1 --repoint cp2` from being taken for two hosts, which would remove them both.
func checkRepointFlag(command *cobra.Command, args []string) error {
	flag := command.Flags().Lookup("repoint")
	if flag == nil {
		return nil
	}
	f, _ := flag.Value.(*repointFlag)
	if f.asked.On && f.asked.To == "" && len(args) > max(f.before, 1) {
		return fmt.Errorf("%.80q follows --repoint; write --repoint=ADDRESS, or put all hosts before --repoint",
			args[f.before])
	}
	return nil
}
